"""SVG: the tree is walked as a browser would, and what it would show becomes figures."""
