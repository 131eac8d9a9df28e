/** What the generated op classes share. Nothing here is part of the API. */
package io.tare.op.internal;
