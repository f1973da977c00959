from authenticity.cli import main

main()
