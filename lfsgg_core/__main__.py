from lfsgg_core.cli import main

main()
