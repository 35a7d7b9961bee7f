"""JSON Schema, as MCP tools and OpenAPI documents use it. A schema is untrusted."""
