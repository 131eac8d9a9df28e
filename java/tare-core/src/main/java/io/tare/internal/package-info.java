/** Handles, lifetimes and the native library. Nothing here is API, and any of it may change. */
package io.tare.internal;
