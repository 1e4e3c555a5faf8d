Attribute VB_Exposed = True
' An ordered list, whose items may also have keys.

Public Sub Add(Item, Optional Key, Optional Before, Optional After): End Sub
Public Function Count() As Long: End Function
Public Sub Remove(Index): End Sub

Public Function Item(Index)
Attribute Item.VB_UserMemId = 0
End Function
