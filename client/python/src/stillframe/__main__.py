from stillframe.cpython.launch import main

main()
