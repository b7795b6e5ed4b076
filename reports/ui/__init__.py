"""The review app: a store in the browser, with the report's views."""
