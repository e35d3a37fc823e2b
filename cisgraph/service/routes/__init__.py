"""The REST API. The `router` of each module here is served under /api.

Every module is imported when the server starts, so slow imports belong inside its functions.
"""
