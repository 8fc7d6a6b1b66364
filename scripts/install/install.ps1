<#
.SYNOPSIS
Installs agent-bus on Windows from a release, after checking its checksum.
.PARAMETER Release
The URL or folder that holds SHA256SUMS and the archives.
.PARAMETER Folder
Where to put agent-bus.exe.
#>
param(
  [Parameter(Mandatory)] [string] $Release,
  [string] $Folder = (Join-Path $HOME '.local/bin')
)
$ErrorActionPreference = 'Stop'
# Windows PowerShell downloads many times slower while it draws a progress bar.
$ProgressPreference = 'SilentlyContinue'

$archive = 'agent-bus-windows-x64.zip'
$work = (New-Item -ItemType Directory (Join-Path ([IO.Path]::GetTempPath()) ([guid]::NewGuid()))).FullName

function Get-ReleaseFile([string] $Name) {
  $path = Join-Path $work $Name
  try {
    if ($Release -match '^https?://') { Invoke-WebRequest "$($Release.TrimEnd('/'))/$Name" -OutFile $path -UseBasicParsing }
    else { Copy-Item -LiteralPath (Join-Path $Release $Name) $path }
  } catch {
    throw "Cannot get $Name from $Release. Give the URL or folder that holds a release's files. ($_)"
  }
  $path
}

try {
  $line = Get-Content (Get-ReleaseFile SHA256SUMS) | Where-Object { ($_ -split '[ *]+')[1] -eq $archive }
  if (-not $line) { throw "SHA256SUMS in $Release does not list $archive. Nothing was installed." }
  $zip = Get-ReleaseFile $archive
  if ((Get-FileHash $zip -Algorithm SHA256).Hash -ne ($line -split ' ')[0]) {
    throw "$archive does not match its checksum. Nothing was installed; download the release again."
  }
  Expand-Archive $zip $work

  $Folder = (New-Item -ItemType Directory -Force $Folder).FullName
  $executable = Join-Path $Folder agent-bus.exe
  # Windows lets a running program be renamed, but not replaced or removed.
  if (Test-Path -LiteralPath $executable) { Move-Item -LiteralPath $executable "$executable.$([guid]::NewGuid()).old" }
  Move-Item (Join-Path $work agent-bus.exe) $executable
  Get-ChildItem -LiteralPath $Folder -Filter 'agent-bus.exe.*.old' | Remove-Item -ErrorAction SilentlyContinue

  "Installed agent-bus in $Folder"
  if (($env:PATH -split [IO.Path]::PathSeparator) -notcontains $Folder) {
    'That folder is not on your PATH. Add it in Settings, under "Edit environment variables for your account".'
  }
  'Next, in your project: agent-bus init'
} finally {
  Remove-Item -Recurse -Force $work
}
