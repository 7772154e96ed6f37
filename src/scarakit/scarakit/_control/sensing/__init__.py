"""What the encoders say, when they said it, and whether it can be believed."""
