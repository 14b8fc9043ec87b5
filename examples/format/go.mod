module example.com/format

go 1.26.0
