"""Our own word problems, told from templates."""
