from numeracy.cli.app import main

main()
