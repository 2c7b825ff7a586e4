/** The built-in tools, command tools and the tools of MCP servers. */
@NullMarked
package dev.muster.tools;

import org.jspecify.annotations.NullMarked;
