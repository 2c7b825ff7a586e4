/** A client for the tools of MCP servers, in every revision of the protocol. */
@NullMarked
package dev.muster.tools.mcp;

import org.jspecify.annotations.NullMarked;
