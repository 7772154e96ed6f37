"""The controller, with time passed in: tracking, jogging, limits and stops."""
