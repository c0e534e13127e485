module example.test/pond

go 1.25
