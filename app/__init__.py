"""The service around `core`: HTTP, files, jobs and the command line."""

VERSION = "0.1.0"
