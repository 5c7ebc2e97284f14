from coterie_cli.main import main

main()
