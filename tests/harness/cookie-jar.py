"""Usage: cookie-jar.py FILE URL

Fetches URL with the cookies in FILE, if it exists, prints the reply, and saves the cookies there.
"""
import os
import sys
from http.cookiejar import MozillaCookieJar
from urllib.request import HTTPCookieProcessor, build_opener

file, url = sys.argv[1:]
jar = MozillaCookieJar(file)
if os.path.exists(file):
    jar.load(ignore_discard=True, ignore_expires=True)
    # To curl an expiry of 0 is a session, and to Python it is 1970.
    for cookie in jar:
        cookie.expires = cookie.expires or None
print(build_opener(HTTPCookieProcessor(jar)).open(url).read().decode(), end="")
jar.save(ignore_discard=True)
