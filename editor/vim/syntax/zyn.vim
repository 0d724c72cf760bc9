if exists("b:current_syntax") | finish | endif
let b:current_syntax = "zyn"

syntax keyword zynKeyword as async await break comptime continue def else enum for if impl import in
syntax keyword zynKeyword interface let loop match mut pub return struct while yield
syntax keyword zynBoolean true false
syntax keyword zynType i64 f64 u8 bool char str
syntax match zynKeyword /^\s*\zs\%(from\|test\|type\)\ze\s\+[[:alpha:]"]/
syntax match zynKeyword /\<allocate\s\+\%(\%(public\s\+\)\=heap\|stack\)\>\|\<\%(linked\|external\|internal\)\ze\%((\w\+)\)\=\s\+\w\+\s/
syntax match zynType /\<\u\w*/
syntax match zynNumber /\<\d\w*\%(\.\d\w*\)\=/
syntax match zynPreProc /^\s*@\w\+/
syntax match zynCharacter /'\%([^'\\]\|\\.[^']*\)'/
syntax match zynSpecial /\\./ contained
syntax region zynSpecial start=/{\@<!{{\@!/ end=/}/ oneline contained contains=zynSpecial
syntax region zynString start=/"/ skip=/\\./ end=/"\|$/
syntax region zynString start=/\<f"/ end=/"\|$/ contains=zynSpecial
syntax region zynString start=/\<r\z(#*\)"/ end=/"\z1/
syntax region zynString start=/[fr]\="""/ end=/"""/
syntax match zynComment /\/\/.*\|\%^#!.*/ contains=@Spell

for s:group in ["Keyword", "Boolean", "Type", "Number", "PreProc", "Character", "Special", "String", "Comment"]
  execute "highlight default link zyn" . s:group s:group
endfor
