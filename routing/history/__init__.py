"""Questions about the past, answered from the audit trail."""
