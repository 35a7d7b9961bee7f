"""Actions that settings define: commands, HTTP requests and the tools of MCP servers."""
