/* CREST's way to mark inputs, for programs that are built without CREST. */
#ifndef CASEWRIGHT_CREST_H
#define CASEWRIGHT_CREST_H

void __CrestChar(char *input);
void __CrestUChar(unsigned char *input);
void __CrestShort(short *input);
void __CrestUShort(unsigned short *input);
void __CrestInt(int *input);
void __CrestUInt(unsigned *input);

#define CREST_char(x) __CrestChar(&(x))
#define CREST_unsigned_char(x) __CrestUChar(&(x))
#define CREST_short(x) __CrestShort(&(x))
#define CREST_unsigned_short(x) __CrestUShort(&(x))
#define CREST_int(x) __CrestInt(&(x))
#define CREST_unsigned_int(x) __CrestUInt(&(x))

#endif
