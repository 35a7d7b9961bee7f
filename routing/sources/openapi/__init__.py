"""OpenAPI and Swagger documents, as settings. Only `sayso import` loads this."""
