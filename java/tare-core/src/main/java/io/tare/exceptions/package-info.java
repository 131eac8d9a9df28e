/** What a failed operation throws. */
package io.tare.exceptions;
