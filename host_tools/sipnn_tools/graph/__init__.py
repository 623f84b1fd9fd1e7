"""The float graph that readers produce, passes rewrite and both back ends consume."""
