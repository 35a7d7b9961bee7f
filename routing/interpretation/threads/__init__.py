"""Reading a message that leans on its thread, or that asks for several calls."""
