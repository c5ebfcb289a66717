"""The console and its API. Routes parse a request, call a service and render the result."""
