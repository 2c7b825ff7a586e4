/** A client for the tools of MCP servers, in every revision of the protocol. */
@NullMarked
package dev.muster.worker.mcp;

import org.jspecify.annotations.NullMarked;
