"""JavaScript on Node: rewritten at load, as CommonJS and as ES modules."""
