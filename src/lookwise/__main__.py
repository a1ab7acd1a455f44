from lookwise.cli.main import main

main()
