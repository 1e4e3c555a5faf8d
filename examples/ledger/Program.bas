Attribute VB_Name = "Program"
Option Explicit

Private Const MONTHLY_SAVING As Currency = 125.5
Private Const QUARTERLY_FEE As Currency = 4

' Saves for a year, and prints the running total of each month.
Public Sub Main()
    Dim savings As Account
    Dim period As Long
    Dim running As Currency

    Ledger.title = "Savings"
    Set savings = OpenAccount("Ada")

    For period = FIRST_MONTH To LAST_MONTH
        Post savings, period, MONTHLY_SAVING
        If IsQuarterEnd(period) Then
            Post savings, period, -QUARTERLY_FEE
        End If
        running = running + totals(period).amount
        Debug.Print "Month " & period & ": " & running
    Next period

    Debug.Print entries & " entries leave " & savings.Balance
    Set savings = Nothing
End Sub
