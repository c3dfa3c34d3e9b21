"""What the dashboard and the API can change, each through the writer's command queue."""
