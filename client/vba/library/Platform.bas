' The conditional constants of 64-bit Office on Windows. They belong to the library as a whole.

#Const VBA6 = 1
#Const VBA7 = 1
#Const Win16 = 0
#Const Win32 = 1
#Const Win64 = 1
#Const Mac = 0
