"""The pages of the console. Each module's `router` is found when the application is made."""
