"""The debugger's command language and its answers as text, which the line and full-screen views share."""
