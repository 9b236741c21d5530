from leoflow_compiler.cli import main

main()
