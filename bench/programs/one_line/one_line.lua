local words = {}; for word in ("one,two,three"):gmatch("[^,]+") do words[#words + 1] = word:upper() end; print(table.concat(words, "-"))
