"""The plugins that ship with critica, registered by entry point like any other."""
