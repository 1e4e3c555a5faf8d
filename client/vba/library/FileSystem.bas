' Files and folders.

Public Enum VbFileAttribute
    vbNormal = 0
    vbReadOnly = 1
    vbHidden = 2
    vbSystem = 4
    vbVolume = 8
    vbDirectory = 16
    vbArchive = 32
    vbAlias = 64
End Enum

Public Sub ChDir(Path As String): End Sub
Public Function CurDir(Optional Drive): End Function
Public Function Dir(Optional PathName, Optional Attributes As VbFileAttribute = vbNormal) As String: End Function
Public Function EOF(FileNumber As Integer) As Boolean: End Function
Public Sub FileCopy(Source As String, Destination As String): End Sub
Public Function FileDateTime(PathName As String): End Function
Public Function FileLen(PathName As String) As Long: End Function
Public Function FreeFile(Optional RangeNumber) As Integer: End Function
Public Function GetAttr(PathName As String) As VbFileAttribute: End Function
Public Sub Kill(PathName): End Sub
Public Function LOF(FileNumber As Integer) As Long: End Function
Public Sub MkDir(Path As String): End Sub
Public Sub RmDir(Path As String): End Sub
Public Sub SetAttr(PathName As String, Attributes As VbFileAttribute): End Sub
