"""The routes under /api/. Each module's `router` is found when the application is made."""
