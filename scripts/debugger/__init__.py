"""The debugger's full-screen view."""
