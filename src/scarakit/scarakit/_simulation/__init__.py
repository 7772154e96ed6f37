"""The mock arm, and a lock-step run of planner, controller and arm."""
