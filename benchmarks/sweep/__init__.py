"""Every method, option, output and interface, at four sizes and on five kinds of image."""
