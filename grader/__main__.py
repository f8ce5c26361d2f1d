from fairdraw.cli.main import main

main()
