"""Reading and writing files: encodings, size limits, YAML with line numbers, whole writes."""
