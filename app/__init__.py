"""The service around `core`: HTTP, files, jobs and the command line."""
