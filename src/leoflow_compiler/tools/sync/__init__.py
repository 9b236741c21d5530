"""`leoflow sync`: fetches what compiling a project needs into the cache."""
