# Its tasks need nothing but the standard library, so there is nothing to declare.
ignore: []
