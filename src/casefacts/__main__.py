from casefacts.cli import main

main()
