Attribute VB_Exposed = True
' The latest run-time error, which `Err` gives.

Public Number As Long
Attribute Number.VB_VarUserMemId = 0
Public Description As String
Public Source As String
Public HelpFile As String
Public HelpContext As Long

Public Property Get LastDllError() As Long: End Property
Public Sub Clear(): End Sub
Public Sub Raise(Number As Long, Optional Source, Optional Description, Optional HelpFile, Optional HelpContext): End Sub
