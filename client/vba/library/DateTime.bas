' Dates and times.

Public Enum VbDayOfWeek
    vbUseSystemDayOfWeek = 0
    vbSunday = 1
    vbMonday = 2
    vbTuesday = 3
    vbWednesday = 4
    vbThursday = 5
    vbFriday = 6
    vbSaturday = 7
End Enum

Public Enum VbFirstWeekOfYear
    vbUseSystem = 0
    vbFirstJan1 = 1
    vbFirstFourDays = 2
    vbFirstFullWeek = 3
End Enum

Public Property Get Date(): End Property
Public Property Get Now(): End Property
Public Property Get Time(): End Property
Public Property Get Timer() As Single: End Property
Public Function DateAdd(Interval As String, Number As Double, Date): End Function
Public Function DateDiff(Interval As String, Date1, Date2, Optional FirstDayOfWeek, Optional FirstWeekOfYear): End Function
Public Function DatePart(Interval As String, Date, Optional FirstDayOfWeek, Optional FirstWeekOfYear): End Function
Public Function DateSerial(Year As Integer, Month As Integer, Day As Integer): End Function
Public Function DateValue(Date As String): End Function
Public Function Day(Date): End Function
Public Function Hour(Time): End Function
Public Function Minute(Time): End Function
Public Function Month(Date): End Function
Public Function Second(Time): End Function
Public Function TimeSerial(Hour As Integer, Minute As Integer, Second As Integer): End Function
Public Function TimeValue(Time As String): End Function
Public Function Weekday(Date, Optional FirstDayOfWeek As VbDayOfWeek = vbSunday): End Function
Public Function Year(Date): End Function
